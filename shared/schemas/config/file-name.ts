import { Refusal } from '../refusal.ts';

export const configFileName = 'tribunal.yaml';

/** Where a folder's config may be, in order: beside its other files, or where people keep other tools' configs. */
export const configPlaces = ['', '.github/', '.config/'];

const usualName = /^\.?tribunal\.ya?ml$/i;
/** Other tools' configs end in "rc" or ".config", and Notepad adds ".txt". */
const anyName = /^\.?tribunal(rc|[.-]config)?\.ya?ml(\.txt)?$/i;

/** Whether a file has the config's name, or a spelling of it that people commonly use. */
export const isConfigFileName = (name: string): boolean => anyName.test(name);

/** The folder that a file is the config of, with a final slash, or "" for the root. Undefined for any other file. */
export function folderOfConfig(path: string): string | undefined {
  const start = path.lastIndexOf('/') + 1;
  if (!isConfigFileName(path.slice(start))) return undefined;
  const folder = path.slice(0, start);
  const place = configPlaces.findLast((each) => `/${folder}`.endsWith(`/${each}`)) ?? '';
  return folder.slice(0, folder.length - place.length);
}

/** Finds the config among a folder's files. Two are refused, because one's checks would be ignored. */
export function configNameAmong(names: string[], place: string): string | undefined {
  const usual = names.filter((name) => usualName.test(name));
  const found = (usual.length > 0 ? usual : names.filter(isConfigFileName)).sort();
  if (found.length < 2) return found[0];
  throw new Refusal('invalid', `The config is ambiguous: ${place} has ${found.join(' and ')}. Keep only one.`);
}
