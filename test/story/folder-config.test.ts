import { expect, test } from 'vitest';
import { Config } from '../../shared/schemas/config/config.ts';
import { withFolderConfig } from '../../shared/story/folder-config.ts';

test("a subfolder's config protects paths that count from that folder, as well as from the root", () => {
  const config = Config.parse({ defaults: { protect: ['./test/**', 'api/schema.sql'] } });
  const merged = withFolderConfig(undefined, { config, linkedPaths: [] }, 'api/');
  expect(merged?.config.defaults.protect).toEqual(['./test/**', 'api/schema.sql', 'api/test/**']);
});
