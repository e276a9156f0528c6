// A git repository with a home directory of its own, in which XMD_BINARY is run with a scripted agent.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const XMD = resolve(process.env.XMD_BINARY ?? join(import.meta.dirname, "../../target/debug/xmd"));

export function fence(info, text) {
  return `\`\`\`${info}\n${text}\n\`\`\`\n`;
}

/** A Plan that edits `tides.txt`, and then has `rest`. */
export function edit(from, to, rest = "") {
  return `# Note the tide\n\n<File.Edit path="tides.txt" old="${from}" new="${to}" />\n\n${rest}`;
}

export class Project {
  constructor(test) {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "xmd-editor-")));
    test.after(() => rmSync(root, { recursive: true }));
    this.directory = join(root, "the project");
    this.home = join(root, "home");
    this.scriptPath = join(root, "script.jsonl");
    this.environment = { PATH: process.env.PATH, HOME: this.home, TMPDIR: root };
    [this.directory, this.home].forEach((path) => mkdirSync(path));
    this.write("tides.txt", "low at six\n");
    execFileSync("git", ["init", "--quiet"], { cwd: this.directory, env: this.environment });
  }

  path(name) {
    return join(this.directory, name);
  }

  write(name, text) {
    writeFileSync(this.path(name), text);
  }

  /** `undefined` if there is no such file. */
  read(name) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : undefined;
  }

  /** The agent's replies in the next planning. */
  script(...replies) {
    const lines = replies.map((reply) => JSON.stringify(typeof reply === "string" ? { reply } : reply));
    writeFileSync(this.scriptPath, lines.join("\n"));
  }
}
