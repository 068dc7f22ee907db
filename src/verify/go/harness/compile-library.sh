# Compiles and vets the standard packages among "$@", and leaves what that added to the cache in $OUT, compressed.
set -e
. "$RUNNER/harness/setup.sh"
. "$RUNNER/go/harness/setup.sh"
go mod init library
{
  echo 'package library'
  go list -e -f '{{if and .Standard .GoFiles}}import _ "{{.ImportPath}}"{{end}}' "$@"
} >library_test.go
go test
find "$GOCACHE" -type f -name '*-[ad]' -exec mv -t "$OUT" {} +
find "$OUT" -type f -exec gzip -1 {} +
