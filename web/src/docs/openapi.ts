// As much of OpenAPI as api/openapi.yaml uses.

import type { Json } from "../api/types";

export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: Json[];
  default?: Json;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
}

export interface Parameter {
  name: string;
  in: "path" | "query" | "header";
  description?: string;
  required?: boolean;
  example?: Json;
  schema: Schema;
}

export type Content = Record<string, { schema?: Schema; example?: Json }>;

export interface Answer {
  description: string;
  content?: Content;
}

export interface Operation {
  method: string;
  path: string;
  operationId: string;
  tags: string[];
  summary: string;
  description?: string;
  parameters: Parameter[];
  requestBody?: { content: Content };
  responses: Record<string, Answer>;
}

export interface Reference {
  info: { title: string; version: string; description: string };
  tags: { name: string }[];
  paths: Record<string, Record<string, Operation | undefined> & { parameters?: Parameter[] }>;
}

/** Makes each $ref inherit from what it names, so that its own members, such as a description, still win. */
export function resolveReferences(root: object, value: unknown = root): void {
  if (typeof value !== "object" || value === null) return;
  for (const child of Object.values(value)) resolveReferences(root, child);
  const { $ref } = value as Schema;
  if (typeof $ref !== "string") return;
  const target = $ref
    .split("/")
    .slice(1)
    .reduce((parent, key) => (parent as Record<string, object>)[key] ?? {}, root);
  Object.setPrototypeOf(value, target);
}

export function operationsOf({ paths }: Reference): Operation[] {
  return Object.entries(paths).flatMap(([path, { parameters: shared = [], ...methods }]) =>
    Object.entries(methods).map(([method, given]) => {
      const operation = given as Omit<Operation, "parameters"> & { parameters?: Parameter[] };
      return {
        ...operation,
        method: method.toUpperCase(),
        path,
        parameters: [...shared, ...(operation.parameters ?? [])],
      };
    }),
  );
}

export function typeText(schema: Schema): string {
  if (schema.anyOf) return schema.anyOf.map(typeText).join(" | ");
  if (schema.enum) return schema.enum.map((option) => JSON.stringify(option)).join(" | ");
  const types = [schema.type ?? (schema.allOf ? "object" : "any")].flat();
  return types.map((type) => (type === "array" && schema.items ? `[${typeText(schema.items)}]` : type)).join(" | ");
}

/** The members of an object, or of the objects in an array. */
export function membersOf(schema: Schema): [string, Schema][] {
  const parts = [...(schema.allOf ?? []), ...(schema.anyOf ?? []), ...(schema.items ? [schema.items] : [])];
  const others: Schema["properties"] =
    typeof schema.additionalProperties === "object" ? { "*": schema.additionalProperties } : {};
  return [...parts.flatMap(membersOf), ...Object.entries({ ...schema.properties, ...others })];
}
