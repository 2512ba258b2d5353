import type { NamedFile } from "../api/upload";

// As on the command line, .git, .cache and their like are no part of a model.
const isHidden = (name: string) => name.startsWith(".");

async function entriesIn(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return entries.filter(({ name }) => !isHidden(name));
    entries.push(...batch);
  }
}

async function filesUnder(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.isDirectory) {
    return (await Promise.all((await entriesIn(entry as FileSystemDirectoryEntry)).map(filesUnder))).flat();
  }
  const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
  return [{ path: entry.fullPath.slice(1), file }];
}

export function chosenFiles(files: Iterable<File>): NamedFile[] {
  const named = [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  return named.filter(({ path }) => !path.split("/").slice(1).some(isHidden));
}

/** Must be called during the drop event, after which `items` is emptied. */
export async function droppedFiles({ items }: DataTransfer): Promise<NamedFile[]> {
  const found = [...items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? filesUnder(entry) : chosenFiles(file ? [file] : []);
  });
  return (await Promise.all(found)).flat();
}
