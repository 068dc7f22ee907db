export GOCACHE="$SCRATCH/go-cache" GOPATH="$SCRATCH/go" GOPROXY=off GOSUMDB=off GOTOOLCHAIN=local
# The compiled standard library is read-only. The job's own cache starts as links to it, and ends with the job.
cp -Rs "$GO_LIBRARY/built" "$GOCACHE"
if [ -n "$GO_MODULES" ]; then export GOMODCACHE="$GO_MODULES/mod"; fi
if [ -f "$GO_BUILT/built.tar.gz" ]; then tar -xzmf "$GO_BUILT/built.tar.gz" --no-same-owner -C "$GOCACHE"; fi
pwd -P >"$SCRATCH/go-root"
go_check=$GO_CHECK
unset GO_CHECK GO_BUILT
