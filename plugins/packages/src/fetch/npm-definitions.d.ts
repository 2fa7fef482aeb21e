// @npmcli/config's README names this entry point, and its published types leave it out.
declare module "@npmcli/config/lib/definitions" {
  type Options = ConstructorParameters<typeof import("@npmcli/config")>[0];
  export const definitions: Options["definitions"];
  export const flatten: Options["flatten"];
  export const shorthands: Options["shorthands"];
}
