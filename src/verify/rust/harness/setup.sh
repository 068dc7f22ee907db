export CARGO_HOME="$SCRATCH/cargo"
# What a program writes is handed back, and the compiler's files would drown it.
if [ -z "$LAYOUT" ]; then export CARGO_TARGET_DIR="$SCRATCH/target"; fi
mkdir -p "$CARGO_HOME"
pwd -P >"$SCRATCH/rust-root"
# Also given on the command line, where it outranks a mirror that the project names.
{
  echo 'net.offline = true'
  if [ -n "$CARGO_PACKAGES" ]; then
    printf 'source.crates-io.replace-with = "lent"\nsource.lent.directory = "%s/vendor"\n' "$CARGO_PACKAGES"
  fi
} >"$CARGO_HOME/sources.toml"
printf 'build.incremental = false\nprofile.dev.debug = 0\n' | cat "$CARGO_HOME/sources.toml" - >"$CARGO_HOME/config.toml"
if [ -f "$RUST_BUILT/built.tar.gz" ]; then
  mkdir -p "${CARGO_TARGET_DIR:-$RUST_TARGET}"
  tar -xzf "$RUST_BUILT/built.tar.gz" --no-same-owner -C "${CARGO_TARGET_DIR:-$RUST_TARGET}"
fi
rust_check=$RUST_CHECK
unset RUST_CHECK RUST_BUILT RUST_TARGET
