import type { Block } from "./block.ts";
import { field, namedChildren, type SyntaxNode } from "./parse.ts";

/** What a node of any of the grammars defines. */
interface Definition extends Pick<Block, "kind" | "name" | "owner"> {
  /** The node that holds the name. */
  named?: SyntaxNode;
  body?: SyntaxNode;
}

const types = (list: string) => new Set(list.split(/\s+/));

const IMPORTS = types(`import_statement import_from_statement future_import_statement import_declaration
  package_clause package_declaration use_declaration extern_crate_declaration`);
const FUNCTIONS = types(`function_definition function_declaration generator_function_declaration function_signature
  method_definition method_signature abstract_method_signature method_declaration constructor_declaration
  compact_constructor_declaration method_elem function_item function_signature_item macro_definition`);
const CLASSES = types(`class_definition class_declaration abstract_class_declaration class interface_declaration
  enum_declaration record_declaration annotation_type_declaration internal_module module struct_item enum_item
  union_item trait_item mod_item`);
const VARIABLES = types(`variable_declarator field_definition public_field_definition property_signature
  type_alias_declaration enum_assignment enum_constant enum_variant const_item static_item type_item associated_type
  const_spec var_spec type_alias field_declaration constant_declaration local_variable_declaration`);
const LAMBDAS = types("arrow_function function_expression generator_function");
/** These only wrap the node that matters, which is their last child. */
const WRAPPERS = types("decorated_definition export_statement ambient_declaration");
/** These stand for their child when they have just one. */
const GROUPS = types(`expression_statement lexical_declaration variable_declaration type_declaration
  const_declaration var_declaration`);

export function define(node: SyntaxNode): Definition {
  const { type } = node;
  if (IMPORTS.has(type)) return { kind: "import" };
  if (WRAPPERS.has(type) || GROUPS.has(type)) return defineInner(node);
  if (FUNCTIONS.has(type)) return { ...called("function", node), body: field(node, "body"), owner: receiverOf(node) };
  if (CLASSES.has(type)) return { ...called("class", node), body: field(node, "body") };
  if (LAMBDAS.has(type)) return { kind: "function", name: "default", body: field(node, "body") };
  if (VARIABLES.has(type))
    return withValue(called("variable", field(node, "declarator") ?? node), field(node, "value"));
  if (type === "assignment" || type === "assignment_expression") return defineAssignment(node);
  if (type === "impl_item") return defineImpl(node);
  if (type === "type_spec") return defineGoType(node);
  return { kind: "statement" };
}

function defineInner(node: SyntaxNode): Definition {
  const inner = node.lastNamedChild;
  if (!inner || (GROUPS.has(node.type) && node.namedChildCount > 1)) return { kind: "statement" };
  return define(inner);
}

function called(kind: Block["kind"], node: SyntaxNode): Definition {
  const named = field(node, "name") ?? field(node, "property");
  return { kind, named, name: named?.text ?? "default" };
}

function defineAssignment(node: SyntaxNode): Definition {
  const named = field(node, "left");
  return withValue({ kind: "variable", named, name: named?.text }, field(node, "right"));
}

/** A variable is a function if it holds one, and an import if it holds a `require`. */
function withValue(variable: Definition, value: SyntaxNode | undefined): Definition {
  if (value && LAMBDAS.has(value.type)) return { ...variable, kind: "function", body: field(value, "body") };
  if (value?.type === "call_expression" && field(value, "function")?.text === "require") return { kind: "import" };
  return variable;
}

function defineImpl(node: SyntaxNode): Definition {
  const named = field(node, "type");
  const name = named?.text.replace(/<.*/s, "");
  return { kind: "class", named, name, owner: field(node, "trait")?.text, body: field(node, "body") };
}

function defineGoType(node: SyntaxNode): Definition {
  const type = field(node, "type");
  if (type?.type === "struct_type") return { ...called("class", node), body: namedChildren(type).at(-1) };
  if (type?.type === "interface_type") return { ...called("class", node), body: type };
  return called("variable", node);
}

function receiverOf(node: SyntaxNode): string | undefined {
  if (node.type !== "method_declaration") return undefined;
  return field(node, "receiver")?.descendantsOfType("type_identifier")[0]?.text;
}
