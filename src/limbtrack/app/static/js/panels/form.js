// A form made from a JSON schema, so that a new setting needs no code here.
import { h, select } from "../common/dom.js";
import { sentence } from "../common/format.js";

function resolve(schema, root) {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...root.$defs[$ref.split("/").at(-1)], ...own };
  if (!anyOf) return own;
  const optional = anyOf.some(({ type }) => type === "null");
  return {
    ...resolve(
      anyOf.find(({ type }) => type !== "null"),
      root,
    ),
    ...own,
    optional,
  };
}

/** A control for one value, and the function that reads it. */
function control(schema, value) {
  if (schema.enum) {
    const element = select(
      schema.enum.map((option) => [option, option]),
      { value },
    );
    return [element, () => schema.enum[element.selectedIndex]];
  }
  if (schema.type === "boolean") {
    const element = h("input", { type: "checkbox", checked: value });
    return [element, () => element.checked];
  }
  const placeholder = schema.optional ? "not set" : null;
  if (schema.type === "number" || schema.type === "integer") {
    const element = h("input", {
      type: "number",
      value,
      placeholder,
      required: !schema.optional,
      min: schema.minimum ?? schema.exclusiveMinimum,
      max: schema.maximum ?? schema.exclusiveMaximum,
      step: schema.type === "integer" ? 1 : "any",
    });
    return [element, () => (element.value === "" ? null : element.valueAsNumber)];
  }
  const isList = schema.type === "array";
  const element = h("input", {
    type: "text",
    placeholder,
    value: isList ? value?.join(", ") : value,
  });
  const read = () => {
    if (schema.optional && !element.value.trim()) return null;
    return isList ? element.value.split(/[,;\s]+/).filter(Boolean) : element.value;
  };
  return [element, read];
}

function setting(key, schema, values, changed) {
  const [element, read] = control(schema, values[key]);
  const problem = h("span.problem", { role: "alert" });
  element.name = key;
  element.onchange = async () => {
    const before = values[key];
    try {
      if (!element.checkValidity()) throw new Error(element.validationMessage);
      values[key] = read();
      await changed();
      problem.textContent = "";
    } catch (error) {
      values[key] = before;
      problem.textContent = `Not changed. ${error.message}`;
    }
  };
  return h(
    "label.setting",
    {},
    h("span", {}, sentence(key)),
    element,
    h("span.note", {}, schema.description),
    problem,
  );
}

/**
 * Controls for the `keys` of `values`, which they change in place before calling `changed`.
 * If that fails, the old value is put back and the reason shown. A table becomes a section.
 */
export function schemaForm(root, keys, values, changed, table = root) {
  return keys.map((key) => {
    const schema = resolve(table.properties[key], root);
    if (!schema.properties) return setting(key, schema, values, changed);
    return h(
      "details",
      { "data-table": key },
      h("summary", {}, sentence(key)),
      h(
        ".stack",
        {},
        h("p.note", {}, schema.description),
        schemaForm(root, Object.keys(schema.properties), values[key], changed, schema),
      ),
    );
  });
}
