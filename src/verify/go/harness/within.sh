# Runs a command in the folder "$1". Go refuses a module that the go.work above it leaves out, unless that is turned off.
cd "./$1" || exit
shift
case "$(go env GOWORK)" in
  "" | off) ;;
  *) go list -m -f '{{.GoMod}}' | grep -qxF "$(go env GOMOD)" || export GOWORK=off ;;
esac
exec "$@"
