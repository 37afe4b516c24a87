import { posix } from 'node:path';
import { git, type Repository } from '../../../shared/system/git.ts';
import { fileModes, type TreeEntry } from '../../git/tree.ts';
import { isWithin } from '../../sandbox/paths.ts';

/** Links may form a circle, and each round of it gives another name. */
const maxNames = 1000;

const withFoldersAbove = (path: string) => path.split('/').map((_, last, steps) => steps.slice(0, last + 1).join('/'));

/** Lists the names under which a change to a path shows: its own, and then those that the tree's symbolic links give it. */
export async function linkedNamesIn(repository: Repository, entries: TreeEntry[]): Promise<(path: string) => string[]> {
  const links = await withTargets(
    repository,
    entries.filter(({ mode }) => mode === fileModes.link),
  );
  const linksTo = Map.groupBy(links, ({ target }) => target);
  const linksThrough = Map.groupBy(
    links.flatMap(({ link, target }) => withFoldersAbove(target).map((step) => ({ link, step }))),
    ({ step }) => step,
  );
  const targets = new Map(links.map(({ link, target }) => [link, target]));
  return (path) => {
    const names = new Set([path]);
    for (const name of names) {
      if (names.size > maxNames) break;
      for (const { link, target } of withFoldersAbove(name).flatMap((step) => linksTo.get(step) ?? []))
        names.add(link + name.slice(target.length));
      for (const { link } of linksThrough.get(name) ?? []) names.add(link);
    }
    // A change to a link to a folder changes all that was found through it.
    const target = targets.get(path);
    const inside = target ? entries.filter((entry) => isWithin(entry.path, target)) : [];
    return [...names, ...inside.map((entry) => path + entry.path.slice(target?.length))];
  };
}

/** A link to a folder above it is left out, since it would make a protection cover that whole folder. */
async function withTargets(repository: Repository, links: { path: string; object: string }[]) {
  if (links.length === 0) return [];
  const input = links.map(({ object }) => `${object}\n`).join('');
  const texts = (await git(repository, ['cat-file', '--batch=%(objectname)'], { input })).split(/^[0-9a-f]{40,}\n/m);
  return links.flatMap(({ path: link }, index) => {
    const text = texts[index + 1]?.replace(/\n$/, '') ?? '';
    const target = posix.join(posix.dirname(link), text).replace(/\/$/, '');
    return text.startsWith('/') || target === '.' || isWithin(link, target) ? [] : { link, target };
  });
}
