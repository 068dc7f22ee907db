# Stands in for the package manager "$manager". Its install is done already, so `run` only has to start the command.
if [ -z "$EVENTS" ] && real=$(PATH=$REAL_PATH command -v "$manager"); then exec "$real" "$@"; fi
case "$manager $1" in
  "tox "* | "nox "*) ;;
  *" sync" | *" install") exit 0 ;;
  *" run")
    shift
    while :; do
      case "$1" in
        --directory) cd "$2" || exit; shift 2 ;;
        -m | --module | *.py) [ "$1" != --module ] || { shift; set -- -m "$@"; }; exec python3 "$@" ;;
        --env-file) set -a; . "$(realpath "$2")"; set +a; shift 2 ;;
        # Those that take a value, which would else be taken for the command.
        --extra | --no-extra | --group | --only-group | --no-group | --package | --*-package | --project | -p | -w | -P | -C | -i | -f | \
          --python | --python-platform | --with | --with-editable | --with-requirements | --index | --default-index | --index-url | \
          --extra-index-url | --find-links | --*-strategy | --keyring-provider | --upgrade-group | --resolution | --prerelease | \
          --exclude-newer | --link-mode | --config-setting | --config-file | --cache-dir | --color | --allow-insecure-host) shift 2 ;;
        -*) shift ;;
        *) exec "$@" ;;
      esac
    done
    ;;
esac
cause="This use of $manager needs the network to install packages, and the sandbox has none."
remedy="Name the command that it would run, such as pytest. The packages for the tests are installed already."
[ -z "$EVENTS" ] || printf '{"type":"problem","text":"%s","remedy":"%s"}\n' "$cause" "$remedy" >>"$EVENTS"
echo "$cause $remedy" >&2
exit 1
