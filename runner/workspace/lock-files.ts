import { posix } from 'node:path';

/** The lock files that an install writes, by the manifest that it reads. */
const lockFiles = new Map([
  [
    'package.json',
    ['package-lock.json', 'npm-shrinkwrap.json', 'yarn.lock', 'pnpm-lock.yaml', 'bun.lock', 'bun.lockb'],
  ],
  ['deno.json', ['deno.lock']],
  ['pyproject.toml', ['uv.lock', 'poetry.lock', 'pdm.lock']],
  ['Pipfile', ['Pipfile.lock']],
  ['Cargo.toml', ['Cargo.lock']],
  ['go.mod', ['go.sum']],
  ['Gemfile', ['Gemfile.lock']],
  ['composer.json', ['composer.lock']],
  ['mix.exs', ['mix.lock']],
  ['pubspec.yaml', ['pubspec.lock']],
  ['Package.swift', ['Package.resolved']],
]);

/** Where the lock files of a manifest can be: beside it or, in a monorepo, in a folder above. None for other files. */
export function lockFilesOf(path: string): string[] {
  const names = lockFiles.get(posix.basename(path)) ?? [];
  const parts = path.split('/');
  return names.flatMap((name) => parts.map((_, depth) => posix.join(...parts.slice(0, depth), name)));
}

export const lockFileNames = [...lockFiles.values()].flat();

export const isLockFile = (path: string): boolean => lockFileNames.includes(posix.basename(path));
