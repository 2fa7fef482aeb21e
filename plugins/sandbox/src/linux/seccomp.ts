/** By Node's name for the processor: the kernel's name for it, and the number of the `socket` call. */
const PROCESSORS: Record<string, { audit: number; socket: number }> = {
  x64: { audit: 0xc000003e, socket: 41 },
  arm64: { audit: 0xc00000b7, socket: 198 },
};

const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
/** Offsets in `struct seccomp_data`. */
const [CALL, PROCESSOR, FIRST_ARGUMENT] = [0, 4, 16];
const [ALLOW, FAIL_WITH] = [0x7fff0000, 0x00050000];
const [ENOSYS, EAFNOSUPPORT] = [38, 97];
const [AF_UNIX, IO_URING_SETUP, X32_CALLS] = [1, 425, 0x40000000];

/**
 * A filter under which no Unix socket can be made, though a connected pair can. Abstract sockets, such as X11's, belong
 * to the network and have no file to hide, so a sandbox that shares the machine's network needs it.
 */
export function noUnixSockets(): Buffer | undefined {
  const processor = PROCESSORS[process.arch];
  if (!processor) return undefined;
  // An operation, its operand, and how many steps to skip if it holds and if it does not.
  const program: [number, number, number?, number?][] = [
    [LOAD, PROCESSOR],
    [IF_EQUAL, processor.audit, 0, 8],
    [LOAD, CALL],
    // Both are other ways to the same call.
    [IF_AT_LEAST, X32_CALLS, 6, 0],
    [IF_EQUAL, IO_URING_SETUP, 5, 0],
    [IF_EQUAL, processor.socket, 0, 2],
    [LOAD, FIRST_ARGUMENT],
    [IF_EQUAL, AF_UNIX, 1, 0],
    [RETURN, ALLOW],
    [RETURN, FAIL_WITH | EAFNOSUPPORT],
    [RETURN, FAIL_WITH | ENOSYS],
  ];
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([operation, operand, ifSo = 0, ifNot = 0], index) => {
    bytes.set([operation, 0, ifSo, ifNot], index * 8);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  });
  return bytes;
}
