import { wellKnown } from "../packages/ecosystem.ts";

export const WELL_KNOWN = wellKnown(`
  anyhow assert_cmd axum base64 bitflags bytes chrono clap colored crossterm csv env_logger futures hex image
  indexmap indicatif itertools itoa lazy_static libc log nom num num-bigint num-traits once_cell predicates
  pretty_assertions proptest rand ratatui rayon regex reqwest serde serde_derive serde_json serde_yaml sha2 tempfile
  thiserror time tokio toml tracing unicode-segmentation url uuid walkdir`);
