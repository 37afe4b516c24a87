import { createCipheriv, createDecipheriv, createHmac, type DecipherGCM, randomBytes, randomUUID } from 'node:crypto';
import {
  chmodSync,
  createReadStream,
  createWriteStream,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { isRefusal } from '../../shared/schemas/refusal.ts';
import type { CacheUpload } from '../../shared/schemas/runner/run-spec.ts';
import { maxCacheEntryBytes, type SharedCacheAccess } from '../../shared/schemas/runner/shared-cache.ts';
import type { RunContext } from '../context/run-context.ts';
import type { RunApi } from './run-api.ts';

/** What an entry holds, and all that its content depends on. */
export type CacheKey = [kind: string, ...inputs: unknown[]];

type SharedWith = CacheUpload['sharedWith'];

export type SharedCache = ReturnType<typeof openSharedCache>;

const algorithm = 'aes-256-gcm';
const ivBytes = 12;
const tagBytes = 16;

/**
 * The cache that runners on different machines share. It only saves time, so its errors are logged and fail nothing.
 * An entry is encrypted with a key that is derived from its inputs. Only a run that could have made it can read it, and
 * one that is damaged, or stored under another's name, is never used.
 */
export function openSharedCache(
  { secret, canWrite }: SharedCacheAccess,
  api: Pick<RunApi, 'downloadCacheEntry' | 'uploadCacheEntry'>,
  { runEnvironment, log, signal }: Pick<RunContext, 'runEnvironment' | 'log' | 'signal'>,
) {
  const folder = join(runEnvironment.folders.cache, 'transfers');
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o700);
  const derive = (purpose: 'name' | 'key', key: CacheKey) =>
    createHmac('sha256', secret)
      .update(JSON.stringify([purpose, key]))
      .digest();
  const nameOf = (key: CacheKey) => derive('name', key).toString('hex');
  const uploads: Promise<void>[] = [];

  function temporaryFile() {
    const path = join(folder, randomUUID());
    return { path, [Symbol.dispose]: () => rmSync(path, { force: true }) };
  }

  /** Returns whether the entry exists and `use` took it. */
  async function restore(key: CacheKey, use: (file: string) => unknown): Promise<boolean> {
    try {
      using file = temporaryFile();
      await api.downloadCacheEntry(nameOf(key), signal, (bytes) =>
        pipeline(decrypt(bytes, derive('key', key)), createWriteStream(file.path), { signal }),
      );
      await use(file.path);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      if (!isRefusal(error, 'not_found')) log(`\nThe cached ${key[0]} is not used: ${(error as Error).message}\n`);
      return false;
    }
  }

  /** Starts an upload of what `write` puts in a file. */
  function save(key: CacheKey, sharedWith: SharedWith, write: (file: string) => unknown): void {
    const upload = async () => {
      using file = temporaryFile();
      await write(file.path);
      const bytes = ivBytes + statSync(file.path).size + tagBytes;
      const body = () => Readable.from(encrypt(file.path, derive('key', key)));
      await api.uploadCacheEntry(nameOf(key), { bytes, sharedWith }, signal, body);
    };
    const logFailure = (error: Error) => {
      if (!signal.aborted) log(`\nThe ${key[0]} could not be cached: ${error.message}\n`);
    };
    if (canWrite) uploads.push(upload().catch(logFailure));
  }

  return {
    /** For temporary files. Only the runner can open it. */
    folder,
    canWrite,
    restore,
    save,
    write: (key: CacheKey, sharedWith: SharedWith, text: string) =>
      save(key, sharedWith, (file) => writeFileSync(file, text)),
    async read(key: CacheKey): Promise<string | undefined> {
      let text: string | undefined;
      await restore(key, (file) => (text = readFileSync(file, 'utf8')));
      return text;
    },
    /** Waits for the uploads. The API takes none once the run has ended. */
    async [Symbol.asyncDispose]() {
      await Promise.all(uploads);
    },
  };
}

/**
 * Opens the file only when it is read. A stopped upload removes the file without reading it, and the error of a stream
 * that has no reader would end the runner before it has saved the builder's files.
 */
async function* encrypt(file: string, key: Buffer): AsyncGenerator<Buffer> {
  const iv = randomBytes(ivBytes);
  const cipher = createCipheriv(algorithm, key, iv);
  yield iv;
  for await (const chunk of createReadStream(file)) yield cipher.update(chunk);
  yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
}

/** Nothing that this yields may be used before it has ended, since the tag comes last. */
async function* decrypt(encrypted: AsyncIterable<Uint8Array>, key: Buffer): AsyncGenerator<Buffer> {
  let decipher: DecipherGCM | undefined;
  let rest = Buffer.alloc(0);
  let bytes = 0;
  for await (const chunk of encrypted) {
    bytes += chunk.length;
    if (bytes > maxCacheEntryBytes) throw new Error('It is too large.');
    rest = Buffer.concat([rest, chunk]);
    if (!decipher) {
      if (rest.length < ivBytes + tagBytes) continue;
      decipher = createDecipheriv(algorithm, key, rest.subarray(0, ivBytes), { authTagLength: tagBytes });
      rest = rest.subarray(ivBytes);
    }
    yield decipher.update(rest.subarray(0, -tagBytes));
    rest = rest.subarray(-tagBytes);
  }
  if (!decipher || !hasTag(decipher, rest)) throw new Error('It is damaged.');
}

function hasTag(decipher: DecipherGCM, tag: Buffer): boolean {
  try {
    decipher.setAuthTag(tag).final();
    return true;
  } catch {
    return false;
  }
}
