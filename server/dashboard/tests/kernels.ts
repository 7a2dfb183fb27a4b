// The IR that the tests and the benchmark submit.

const TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n';

/** Reads through the descriptor that `index` picks: "%group" is uniform, and "%lane" is not. */
export function attention(index: "%group" | "%lane") {
  return `${TRIPLE}
define amdgpu_kernel void @attn_fwd(ptr addrspace(4) %table, ptr addrspace(1) %out) !dbg !3 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !DILocation(line: 80, scope: !3)
  %group = call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !DILocation(line: 81, scope: !3)
  %slot = getelementptr ptr addrspace(8), ptr addrspace(4) %table, i32 ${index}, !dbg !DILocation(line: 87, scope: !3)
  %desc = load ptr addrspace(8), ptr addrspace(4) %slot, align 16, !dbg !DILocation(line: 88, scope: !3)
  %key = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %desc, i32 %lane, i32 0, i32 0), !dbg !DILocation(line: 90, scope: !3)
  store i32 %key, ptr addrspace(1) %out, !dbg !DILocation(line: 91, scope: !3)
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "attn.hip", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "attn_fwd", file: !1, line: 79, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
`;
}

/** A kernel of `stores` stores. `name` may be any text. */
export function kernel(name: string, stores = 1, value = "lane") {
  const quoted = (text: string) => `"${text.replaceAll("\\", "\\5C").replaceAll('"', "\\22")}"`;
  return `define amdgpu_kernel void @${quoted(name)}(ptr addrspace(1) %out) {
  %${quoted(value)} = call i32 @llvm.amdgcn.workitem.id.x()
${`  store volatile i32 %${quoted(value)}, ptr addrspace(1) %out\n`.repeat(stores)}  ret void
}
`;
}

export function moduleOf(...kernels: string[]) {
  return TRIPLE + kernels.join("");
}

/** One chain of `length` divergent values, %v1 onwards, in blocks of 100. */
export function longKernel(length: number) {
  const lines = ["b0:", "%v0 = call i32 @llvm.amdgcn.workitem.id.x()"];
  for (let i = 1; i <= length; ++i) {
    lines.push(`%v${i} = ${i % 2 ? "mul" : "xor"} i32 %v${i - 1}, %n`);
    if (i % 100 > 0) continue;
    lines.push(`store volatile i32 %v${i}, ptr addrspace(1) %out`, `%c${i} = icmp eq i32 %n, ${i}`);
    lines.push(`br i1 %c${i}, label %end, label %b${i}`, `b${i}:`);
  }
  return moduleOf(`define amdgpu_kernel void @long(ptr addrspace(1) %out, i32 %n) {
${lines.join("\n")}
br label %end
end:
ret void
}`);
}
