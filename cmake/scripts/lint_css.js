// Checks style sheets against CSS's grammar with css-tree, and that each var() is defined.
"use strict";

const fs = require("fs");
const css = require("css-tree");

for (const path of process.argv.slice(2)) {
  const text = fs.readFileSync(path, "utf8");
  const complain = (line, message) => {
    process.stderr.write(`${path}:${line}: ${message}\n`);
    process.exitCode = 1;
  };
  const tree = css.parse(text, { positions: true, onParseError: (error) => complain(error.line, error.message) });
  for (const { property, value, loc } of css.findAll(tree, (node) => node.type === "Declaration")) {
    const variables = css.generate(value).match(/(?<=var\()--[\w-]+/g) || [];
    for (const name of variables.filter((variable) => !text.includes(`${variable}:`))) {
      complain(loc.start.line, `${name} is not defined`);
    }
    // The grammar cannot judge a value with variables, but still knows the property.
    const error = !property.startsWith("--") &&
      (variables.length > 0 ? css.lexer.checkPropertyName(property) : css.lexer.matchProperty(property, value).error);
    if (error) {
      complain(loc.start.line, error.message);
    }
  }
}
