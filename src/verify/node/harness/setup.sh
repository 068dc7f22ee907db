export PROJECT_ROOT="$PWD" NODE_PLAN="$SCRATCH/node.json"
mv .threadsmith-node.json "$NODE_PLAN"
if [ -n "$node_modules$NODE_PACKAGES" ]; then
  node "$RUNNER/node/harness/packages.mjs" || exit
  PATH="$PATH:$PWD/node_modules/.bin"
fi
if [ "$TYPESCRIPT" = stripped ]; then export NODE_OPTIONS="--import \"$RUNNER/node/harness/typescript.mjs\""; fi
export npm_config_update_notifier=false npm_config_offline=true npm_config_cache="$SCRATCH/npm"
if [ -n "$LAYOUT" ]; then export npm_config_script_shell="$RUNNER/node/harness/script-shell"; fi
# Otherwise turbo hides the variables by which results are reported.
if [ -f turbo.json ]; then export TURBO_ENV_MODE=loose; fi
