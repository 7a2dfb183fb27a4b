; A horizontal blur that reads the weights of border pixels from a second row of a table.
; Try:  lanewise analyze examples/blur.ll
;       lanewise why examples/blur.ll blur %weight
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @blur(ptr addrspace(1) noalias %src, ptr addrspace(1) noalias %dst,
                                ptr addrspace(4) %weights, i32 %taps) #0 {
check:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %start = shl i32 %group, 8
  %x = or disjoint i32 %start, %id
  %edge = icmp ult i32 %id, 4
  br i1 %edge, label %border, label %begin

border:
  br label %begin

begin:
  %row = phi i32 [ 1, %border ], [ 0, %check ]
  br label %tap

tap:
  %i = phi i32 [ 0, %begin ], [ %next, %tap ]
  %sum = phi float [ 0.0, %begin ], [ %total, %tap ]
  %addr = getelementptr [16 x float], ptr addrspace(4) %weights, i32 %row, i32 %i
  %weight = load float, ptr addrspace(4) %addr, align 4
  %column = add i32 %x, %i
  %from = getelementptr float, ptr addrspace(1) %src, i32 %column
  %pixel = load float, ptr addrspace(1) %from, align 4
  %total = call float @llvm.fmuladd.f32(float %pixel, float %weight, float %sum)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %taps
  br i1 %more, label %tap, label %done

done:
  %to = getelementptr float, ptr addrspace(1) %dst, i32 %x
  store float %total, ptr addrspace(1) %to, align 4
  ret void
}

; Scales the blurred row. %gain is the same in all lanes, but is loaded after a store that might
; change it.
define amdgpu_kernel void @brighten(ptr addrspace(1) %image, ptr addrspace(1) %settings) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %image, i32 %id
  %pixel = load float, ptr addrspace(1) %at, align 4
  %copy = getelementptr float, ptr addrspace(1) %at, i32 256
  store float %pixel, ptr addrspace(1) %copy, align 4
  %gain = load float, ptr addrspace(1) %settings, align 4
  %bright = fmul float %pixel, %gain
  store float %bright, ptr addrspace(1) %at, align 4
  ret void
}

attributes #0 = { "target-cpu"="gfx1100" "amdgpu-flat-work-group-size"="256,256" }
