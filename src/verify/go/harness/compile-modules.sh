# Compiles and vets the packages that imports.txt names, in each of the modules "$@".
set -e
. "$RUNNER/go/harness/setup.sh"
usable='{{if and .GoFiles (not .Error) (not .DepsErrors) (ne .Name "main")}}import _ "{{.ImportPath}}"{{end}}'
for module in "$@"; do
  {
    echo 'package imports'
    xargs -r sh "$RUNNER/go/harness/within.sh" "$module" go list -e -f "$usable" <"./$module/imports.txt" || true
  } >"$SCRATCH/imports"
  mv "$SCRATCH/imports" "./$module/imports_test.go"
done
timeout 900 sh -c 'for module; do sh "$RUNNER/go/harness/within.sh" "$module" go test -c -o /dev/null .; done' sh "$@" || true
cd "$GOCACHE"
find . -type f -name '*-[ad]' | tar -c -T - | gzip -1 >"$OUT/built.tar.gz"
