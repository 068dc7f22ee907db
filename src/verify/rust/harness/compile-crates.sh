# Compiles the crates that the workspace in "$1" needs.
set -e
. "$RUNNER/rust/harness/setup.sh"
cd "./$1"
timeout 900 cargo test --quiet --workspace --no-run || true
sh "$RUNNER/harness/tool.sh" rust/harness/clean_own.py
tar -c --format=posix -C "$CARGO_TARGET_DIR" . | gzip -1 >"$OUT/built.tar.gz"
