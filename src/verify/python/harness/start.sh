export MPLBACKEND=module://threadsmith_charts PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
# What the install generated is no output of the program's.
find . -type f -newer "$SCRATCH/venv/pyvenv.cfg" ! -newer "$SCRATCH/root" >"$SCRATCH/generated"
# A file inside a package can use relative imports only when it is started as a module.
if grep -qE '^from \.' "./$ENTRY"; then
  module=${ENTRY%.py}
  set -- -m "$(printf %s "${module#src/}" | tr / .)" "$@"
else
  set -- "./$ENTRY" "$@"
fi
[ -s "$SCRATCH/generated" ] || exec python3 "$@"
python3 "$@"
status=$?
while read -r path; do [ "$path" -nt "$SCRATCH/root" ] || rm -f "$path"; done <"$SCRATCH/generated"
exit $status
