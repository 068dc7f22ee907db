# A repository's TypeScript is started with the loader or the compiler that it has.
if [ "$TYPESCRIPT" = own ]; then
  case "$ENTRY" in *.ts | *.[cm]ts | *.tsx)
    if [ -e node_modules/tsx ]; then exec node --import tsx "./$ENTRY" "$@"; fi
    exec node --import "$RUNNER/node/harness/typescript.mjs" "./$ENTRY" "$@" ;;
  esac
fi
exec node "./$ENTRY" "$@"
