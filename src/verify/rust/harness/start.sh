# Builds the program that starts at $ENTRY, or else its package's, and runs it from the project's root.
package=$(dirname "./$ENTRY")
while [ ! -f "$package/Cargo.toml" ] && [ "$package" != . ]; do package=$(dirname "$package"); done
case "/$ENTRY" in
  */src/bin/*) name=${ENTRY##*src/bin/} && name=${name%%/*} && set -- --bin "${name%.rs}" -- "$@" ;;
  *) set -- -- "$@" ;;
esac
# The compiler's warnings would be taken for the program's own output, so only the program gets standard error.
starter='["sh", "-c", "exec 2>&3 3>&- && rm \"$SCRATCH/rust-build\" && exec \"$@\"", "sh"]'
cargo run --quiet --message-format short --config "target.'cfg(all())'.runner=$starter" \
  --manifest-path "$package/Cargo.toml" "$@" 3>&2 2>"$SCRATCH/rust-build"
status=$?
if [ -f "$SCRATCH/rust-build" ]; then grep -Ev '^([^ ]+: )?warning' "$SCRATCH/rust-build" >&2; fi
exit $status
