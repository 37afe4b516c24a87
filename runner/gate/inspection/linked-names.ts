import { posix } from 'node:path';
import { git, type Repository } from '../../../shared/system/git.ts';
import { fileModes, listTree } from '../../git/tree.ts';

/** Links may form a circle, and each round of it gives another name. */
const maxNames = 1000;

const isWithin = (path: string, folder: string) => path === folder || path.startsWith(`${folder}/`);

/** Lists the names under which a change to a path shows: its own, and then those that the commit's symbolic links give it. */
export async function linkedNamesIn(repository: Repository, commit: string): Promise<(path: string) => string[]> {
  const entries = await listTree(repository, commit, []);
  const links = await withTargets(
    repository,
    entries.filter(({ mode }) => mode === fileModes.link),
  );
  return (path) => {
    const names = new Set([path]);
    for (const name of names) {
      if (names.size > maxNames) break;
      for (const { link, target } of links) {
        if (isWithin(name, target)) names.add(link + name.slice(target.length));
        else if (isWithin(target, name)) names.add(link);
      }
    }
    // A change to a link to a folder changes all that was found through it.
    const target = links.find(({ link }) => link === path)?.target;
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
