// The server offers the package's own file under this name.
export * from "marked";
