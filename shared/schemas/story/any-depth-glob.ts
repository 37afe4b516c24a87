/** Whether a protection also applies in subfolders, as it would in `.gitignore`: it has a wildcard, and no slash before its end. */
export const isAnyDepthGlob = (glob: string): boolean => /[*?]/.test(glob) && !/^!|\/./.test(glob);
