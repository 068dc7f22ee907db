# Builds the workspace. If that fails, prints the errors without the warnings that would bury them.
cargo build --quiet --workspace --message-format short 2>"$SCRATCH/rust-check" && exit
grep -Ev '^([^ ]+: )?warning' "$SCRATCH/rust-check"
exit 1
