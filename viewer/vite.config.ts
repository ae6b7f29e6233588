import { defineConfig } from 'vite';

export default defineConfig({
  // Relative addresses let a proxy serve the viewer under any path.
  base: './',
  build: {
    target: 'es2022',
    // The Content-Security-Policy allows no data: addresses.
    assetsInlineLimit: 0,
    modulePreload: false,
    rollupOptions: { output: { entryFileNames: 'viewer.js', assetFileNames: 'viewer[extname]' } },
  },
});
