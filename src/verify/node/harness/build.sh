# Runs these scripts of a project that has no test script of its owners', as they would run anywhere.
unset EVENTS NODE_OPTIONS npm_config_script_shell
for script; do
  if [ "$script" = vite ]; then npx vite build; else npm run "$script"; fi || exit
done
