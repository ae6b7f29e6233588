// Runs Perfetto's trace processor, which is built for a web worker, behind a pipe. Each message, in both
// directions, is a 32-bit length and that many bytes of its RPC stream.
const fs = require('node:fs');
const path = require('node:path');
const vm = require('node:vm');

const folder = process.argv[2];
Object.assign(globalThis, {
  self: globalThis,
  fetch: undefined,
  importScripts() {},
  location: { href: 'http://localhost/' },
  XMLHttpRequest: class {
    open() {}
    send() {
      this.response = fs.readFileSync(path.join(folder, 'trace_processor.wasm'));
    }
  },
});
console.log = console.error;
vm.runInThisContext(fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8'));

const port = {
  postMessage(bytes) {
    process.stdout.write(Buffer.concat([Buffer.from(Uint32Array.of(bytes.length).buffer), bytes]));
  },
};
setTimeout(() => {
  self.onmessage({ data: port });
  let input = Buffer.alloc(0);
  process.stdin.on('data', (more) => {
    input = Buffer.concat([input, more]);
    while (input.length >= 4 && input.length >= 4 + input.readUInt32LE()) {
      const end = 4 + input.readUInt32LE();
      port.onmessage({ data: new Uint8Array(input.subarray(4, end)) });
      input = input.subarray(end);
    }
  });
});
