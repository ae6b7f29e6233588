// The real socket.io-client as a filter: each line of stdin is a request, and each line of stdout an event.
import { createInterface } from 'node:readline';
import { io } from 'socket.io-client';

const [url, transports] = process.argv.slice(2);
const socket = io(url, { transports: transports.split(','), reconnection: false });
const print = (name, data) => console.log(JSON.stringify([name, data]));

socket.on('connect', () => print('transport', socket.io.engine.transport.name));
socket.io.engine.on('upgrade', (transport) => print('transport', transport.name));
socket.io.on('ping', () => print('ping', null));
socket.on('disconnect', (reason) => print('disconnect', reason));
socket.onAny(print);

createInterface({ input: process.stdin })
  .on('line', (line) => socket.emit('rpc_request', JSON.parse(line)))
  .on('close', () => socket.disconnect());
