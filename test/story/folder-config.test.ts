import { expect, test } from 'vitest';
import { Config } from '../../shared/schemas/config/config.ts';
import { withFolderConfig } from '../../shared/story/folder-config.ts';

test("a subfolder's config protects paths that count from that folder, as well as from the root", () => {
  const config = Config.parse({ defaults: { protect: ['./test/**', 'api/schema.sql'] } });
  const merged = withFolderConfig(undefined, { config, linkedPaths: [] }, 'api/');
  expect(merged?.config.defaults.protect).toEqual(['./test/**', 'api/schema.sql', 'api/test/**']);
});

const merged = (root: object, folder: object, path = 'web/') => {
  const at = (file: object) => ({ config: Config.parse(file), linkedPaths: [] });
  return withFolderConfig(at(root), at(folder), path).config;
};

test("a subfolder's protection may lead out of that folder", () => {
  const { defaults } = merged({}, { defaults: { protect: ['../shared/**', '../../top'] } }, 'apps/web/');
  expect(defaults.protect).toEqual(expect.arrayContaining(['apps/shared/**', 'top']));
});

test("a subfolder's evaluators and instructions add to the root's, whose panel may be the default one", () => {
  const roles = (instructions: string) => ({ security: { instructions } });
  const config = merged(
    { roles: roles('Root.') },
    { roles: roles('Web.'), defaults: { policy: { evaluators: ['quality'] } } },
  );
  expect(config.defaults.policy.evaluators).toEqual(['requirements', 'correctness', 'security', 'quality']);
  expect(config.roles).toEqual(roles('Root.\n\nWeb.'));
});
