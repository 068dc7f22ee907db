# Read by the shell of every job. The programs in each harness/bin stand in front of the real ones, so that a test runner
# gives a structured report however a command reaches it.
BEGAN=$(date +%s.%N)
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
SHIMS=$(printf '%s:' "$RUNNER"/*/harness/bin)
export APP_ROOT="$PWD" SCRATCH SHIMS REAL_PATH="$PATH" PATH="$SHIMS$PATH"
# A job of tests has a list of its files and a script, which are moved out of the project's sight.
if [ -f .threadsmith-layout.json ]; then
  export LAYOUT="$SCRATCH/layout.json"
  mv .threadsmith-layout.json "$LAYOUT"
  mv .threadsmith-tests.sh "$SCRATCH/tests.sh"
fi

start_report() {
  export EVENTS="$OUT/events.jsonl"
}

# Ends the job if the function of this name fails, and leaves what it printed as the reason.
must_pass() {
  ("$1") >"$OUT/$1-failed" 2>&1 || {
    failed=$?
    # A live job hands no files back.
    [ -z "$LIVE_OUT" ] || cat "$OUT/$1-failed"
    exit $failed
  }
  rm "$OUT/$1-failed"
}
