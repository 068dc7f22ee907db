# The sandbox has no sound card, and a limit on threads.
export SDL_AUDIODRIVER=dummy PYGAME_HIDE_SUPPORT_PROMPT=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
mv .threadsmith-python.json "$SCRATCH/python.json"
build() { PATH=$REAL_PATH python3 -I -S "$RUNNER/python/harness/environment.py"; }
must_pass build
REAL_PATH="$SCRATCH/venv/bin:$REAL_PATH"
PATH="$SHIMS$SCRATCH/venv/bin:${PATH#"$SHIMS"}"
