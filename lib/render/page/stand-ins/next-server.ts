// Replaces `next/headers` and `next/cache`, as on a first visit with nothing cached.

const nothing = () => undefined;

export const headers = () => new Headers();
export const cookies = () => ({ get: nothing, getAll: () => [], has: () => false, set: nothing, delete: nothing });
export const draftMode = () => ({ isEnabled: false });
export const unstable_cache = <T>(compute: T) => compute;
export { nothing as revalidatePath, nothing as revalidateTag, nothing as unstable_noStore };
