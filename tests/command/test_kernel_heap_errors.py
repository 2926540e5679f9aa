"""The kernel's mistakes, in traces written by hand: no kernel is made to commit them."""
import pytest
from heap import summary
from synthetic import END, FILE_HEADER, PID, PROCESS, SESSION, START_NS, THREAD
from synthetic import block, record, save, varints

KMALLOC, CACHE, PAGES = 12, 13, 14
UNKNOWN, ALLOCATED, FREED = range(3)
DENTRY, INODE = 0, 1
BLOCK = 0xffff888000001000


def allocate(family, address=BLOCK, size=64, cache=None):
    return 0, family, address, size, [cache, 0, 0]


def free(family, address=BLOCK, size=0, cache=None, past=ALLOCATED):
    return 1, family, address, size, [cache, past]


def write(*events):
    columns = {key: bytearray() for key in range(14, 21)}
    columns[20] += varints(0)
    last = [0, 0]
    for action, family, address, size, extras in events:
        step, last[action] = address // 16 - last[action], address // 16
        columns[14].append(action + 8 * family)
        columns[15].append(0)
        columns[16] += varints(2 * step if step >= 0 else -2 * step - 1)
        columns[17] += varints(0)
        columns[18] += b"" if action else varints(size)
        columns[19] += varints(size if action else 0)
        columns[20] += varints(*(extra for extra in extras if extra is not None))
    count = len(events)
    head = [record(SESSION, "test", 0, START_NS, 0, 1, "app"), record(32, 1),
            record(38, DENTRY, "dentry"), record(38, INODE, "inode"), record(39, 0, "GFP_KERNEL"),
            record(PROCESS, 0, PID, 1, "/bin/app"), record(THREAD, 0, 0, PID, "app")]
    return save(FILE_HEADER, block(1, {0: b"".join(head)}),
                block(2, {1: [11] * count, 3: [1] * count, **columns}, 1, 0, 0, count, START_NS,
                      START_NS + count, count),
                block(1, {0: record(END, 0, 0, 0, 0, 1)}, sequence=1))


@pytest.mark.parametrize("events, error", [
    ([allocate(CACHE, cache=DENTRY), free(CACHE, cache=DENTRY)], None),
    ([allocate(CACHE, cache=DENTRY), free(KMALLOC)], None),
    ([allocate(CACHE, cache=DENTRY), free(CACHE, cache=INODE)], "mismatched_free"),
    ([allocate(KMALLOC), free(CACHE, cache=DENTRY)], "mismatched_free"),
    ([allocate(KMALLOC), free(KMALLOC), free(KMALLOC, past=FREED)], "double_free"),
    ([allocate(KMALLOC), free(KMALLOC), free(CACHE, cache=INODE, past=UNKNOWN)], None),
])
def test_which_frees_are_mistakes(events, error):
    heap = summary(write(*events), errors={error: 1} if error else {})
    assert (heap["allocations"], heap["frees"], heap["live_blocks"]) == (1, 1, 0)


def test_what_is_left_of_split_pages_is_live():
    trace = write(allocate(PAGES, 0x8000, 0x8000), free(PAGES, 0xa000, 0x2000),
                  free(PAGES, 0x20000, 0x1000, past=UNKNOWN))
    heap = summary(trace, "--kind", "pages")
    assert (heap["live_bytes"], heap["leaked_bytes"], heap["inherited_frees"]) == (0x6000, 0, 1)
    assert summary(trace)["allocations"] == 0
