import { ConfigFields, type ConfigSchema } from '../schemas/config/config.ts';
import { configNameAmong, configPlaces } from '../schemas/config/file-name.ts';
import { Refusal } from '../schemas/refusal.ts';
import { shortCommit } from '../text/format.ts';
import type { CommittedConfig } from './ports.ts';

/** Returns one git object's content, without its header. */
export type ReadGitObject = (type: 'commit' | 'tree' | 'blob', id: string) => Promise<Buffer>;

interface GitTreeEntry {
  kind: 'folder' | 'link' | 'submodule' | 'file';
  id: string;
}
type GitTree = Map<string, GitTreeEntry>;
type ReadTree = (id: string) => Promise<GitTree>;

const kindsByMode: Record<string, GitTreeEntry['kind']> = { 40000: 'folder', 120000: 'link', 160000: 'submodule' };
const maxSymbolicLinks = 8;

/** Reads the config in a folder of a commit. It reads only the git objects on the path to that file. */
export async function readCommittedConfig(
  read: ReadGitObject,
  repository: string,
  commit: string,
  folder = '',
  schema: ConfigSchema = ConfigFields,
): Promise<CommittedConfig | undefined> {
  const place = `${repository} at ${shortCommit(commit)}`;
  const treeOf = async (id: string) => parseTree(await read('tree', id), commit.length / 2);
  const commitText = (await read('commit', commit)).toString('latin1');
  const root = await treeOf(commitText.slice('tree '.length, 'tree '.length + commit.length));

  const path = await findConfig(folder, root, treeOf, place);
  if (!path) return undefined;

  const file = await followSymbolicLinks(path, root, treeOf, read);
  if (!file) {
    const reason = `${path} in ${place} is a symbolic link that leads to no file of that commit.`;
    throw new Refusal('invalid', `${reason} Commit the file itself, or link to one in the repository.`);
  }
  const [bytes, { parseFile }] = await Promise.all([read('blob', file.id), import('../yaml/parse-file.ts')]);
  try {
    return { config: parseFile(schema, bytes, path), path, linkedPaths: file.paths.filter((each) => each !== path) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, `${error.message}\nThis is the config that is committed in ${place}. Commit a fix.`);
  }
}

async function findConfig(folder: string, root: GitTree, treeOf: ReadTree, place: string) {
  const inFolder = await treeAt(root, folder, treeOf);
  for (const prefix of configPlaces) {
    const tree = await treeAt(inFolder, prefix, treeOf);
    const fileNames = [...(tree ?? [])].flatMap(([name, { kind }]) => (kind === 'file' || kind === 'link' ? name : []));
    const name = configNameAmong(fileNames, place);
    if (name) return folder + prefix + name;
  }
  return undefined;
}

async function treeAt(start: GitTree | undefined, folder: string, treeOf: ReadTree) {
  let tree = start;
  for (const step of folder.split('/').filter(Boolean)) {
    const entry = tree?.get(step);
    tree = entry?.kind === 'folder' ? await treeOf(entry.id) : undefined;
  }
  return tree;
}

/** Returns the file that a path leads to, with its own path and that of each link on the way. */
async function followSymbolicLinks(path: string, root: GitTree, treeOf: ReadTree, read: ReadGitObject) {
  const steps = path.split('/');
  const folders: { name: string; tree: GitTree }[] = [];
  const paths: string[] = [];
  for (let step = steps.shift(); step !== undefined && paths.length <= maxSymbolicLinks; step = steps.shift()) {
    if (step === '' || step === '.' || (step === '..' && folders.pop())) continue;
    const entry = (folders.at(-1)?.tree ?? root).get(step);
    if (!entry || entry.kind === 'submodule') return undefined;
    if (entry.kind === 'folder') {
      folders.push({ name: step, tree: await treeOf(entry.id) });
      continue;
    }
    paths.push([...folders.map(({ name }) => name), step].join('/'));
    if (entry.kind === 'file') return steps.length === 0 ? { id: entry.id, paths } : undefined;
    const target = (await read('blob', entry.id)).toString();
    if (target.startsWith('/')) return undefined;
    steps.unshift(...target.split('/'));
  }
  return undefined;
}

/** Each entry is a mode, a space, a name, a zero byte and a binary id. */
function parseTree(bytes: Buffer, idBytes: number): GitTree {
  const tree: GitTree = new Map();
  for (let start = 0; start < bytes.length; ) {
    const [space, zero] = [bytes.indexOf(' ', start), bytes.indexOf(0, start)];
    if (zero < 0) throw new Error('A git tree is damaged.');
    const kind = kindsByMode[Number(bytes.toString('latin1', start, space))] ?? 'file';
    start = zero + 1 + idBytes;
    tree.set(bytes.toString('utf8', space + 1, zero), { kind, id: bytes.toString('hex', zero + 1, start) });
  }
  return tree;
}
