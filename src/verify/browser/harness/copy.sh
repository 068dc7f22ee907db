# Makes the folder "$2" a copy of "$1". Installed and compiled packages are only linked.
rm -rf "$2" && mkdir "$2" && cd "$1" || exit
for name in * .[!.]*; do
  case "$name" in
    node_modules | target) ln -s "$PWD/$name" "$2/$name" ;;
    *) [ ! -e "$name" ] || cp -RPp "./$name" "$2/" ;;
  esac
done
