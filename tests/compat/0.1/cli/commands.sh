#!/usr/bin/env bash
# Every command and flag of Weft 0.1, with its exit status. Run it in a copy of its folder, with
# weft and weft-opt on PATH.
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR

# exits STATUS ARGUMENT...
exits() {
  local status=0
  weft "${@:2}" >out.txt 2>err.txt || status=$?
  ((status == $1)) || { echo "weft ${*:2} exits with $status: $(<err.txt)" >&2; return 1; }
}
printed() { grep -qF -- "$1" out.txt || { cat out.txt >&2; return 1; }; }
# same BYTES FILE FILE: the elements, which end each file, are equal.
same() { cmp <(tail -c "$1" "$2") <(tail -c "$1" "$3"); }
wrote() { for file; do [[ -s $file ]] || return 1; done; }

exits 0 --version
printed 'weft '
exits 0 --help
exits 0 run -h

# x.npy is [[1, 2, 3], [4, 5, 6]], and valid.npy [[1, 0, 1], [0, 0, 0]].
exits 0 run loss.mlir -i x.npy -i x.npy
printed 91
exits 0 run loss.mlir --input w=x.npy --input x.npy --output loss=loss.npy --threads 1 \
  --target host --device cpu --precise --no-fuse --no-cache
exits 0 run masked.mlir -i x.npy -i x.mask=valid.npy
printed '[-1.0000, --, -3.0000]'
exits 0 run masked.mlir -i x.npy -i valid.npy -o y=y.npy -o y.mask=y_valid.npy
same 6 valid.npy y_valid.npy
exits 0 run invert.mlir -i photo.png --channels first -o inverse.png
exits 0 run invert.mlir -i inverse.png --channels last -o photo.jpg
exits 0 run invert.mlir -i photo.jpg --channels last -o inverse.jpeg

exits 0 run loss.mlir --grad -i x.npy -i x.npy -o w.grad=dw.npy
same 24 x.npy dw.npy
exits 0 run loss.mlir --value-and-grad --wrt w -i x.npy -i x.npy -o value.npy -o dw.npy
same 4 loss.npy value.npy
exits 0 run loss.mlir --vjp --wrt x -i x.npy -i x.npy -i loss.grad=one.npy -o dx.npy
same 24 x.npy dx.npy
weft-opt --weft-differentiate='kind=grad inputs=x' loss.mlir -o slope.mlir
exits 0 run slope.mlir -i x.npy -i x.npy -o x.grad=dx.npy
same 24 x.npy dx.npy

# total.onnx sums x * [1, 2, 3] along the axes that its second input gives.
exits 0 run total.onnx -i x.npy -i axes.npy
printed 32
exits 0 bench total.onnx --size batch=2 --value axes=axes.npy --runs 1

exits 0 bench invert.mlir -i photo.png --channels last --runs 2 --threads 2 --no-cache
exits 0 verify loss.mlir --threads 1 --no-cache
exits 0 verify loss.mlir -i x.npy -i x.npy --check loss.npy
exits 1 verify loss.mlir -i x.npy -i x.npy --check one.npy
exits 0 verify invert.mlir -i photo.png --channels last --device cuda-emulated:1 --tf32
exits 0 verify devices.mlir --device cuda-emulated
exits 0 tune invert.mlir -i photo.png --channels last --threads 1
exits 0 explain loss.mlir --grad --device cuda:0 --no-cache
exits 0 explain invert.mlir -i photo.png --channels last -o first.svg
exits 0 explain loss.mlir --target aarch64-linux-gnu --output second.svg
wrote first.svg second.svg

exits 0 compile loss.mlir -o libloss.so
exits 0 run libloss.so -i x.npy -i x.npy -o value.npy --threads 1
same 4 loss.npy value.npy
exits 0 bench libloss.so --runs 1
exits 0 compile loss.mlir --target x86_64 --grad --wrt w --output libslope.a
exits 0 compile total.onnx --target aarch64 --size batch=2 --value axes=axes.npy -o total.o
exits 0 compile loss.mlir --target sm_90 --tf32 -o libgpu.so.1
wrote libloss.h libslope.a libslope.h total.o total.h libgpu.so.1 libgpu.h
for kind in shared static obj; do
  exits 0 compile loss.mlir --target x86-64-v3 --emit $kind -o $kind.bin --name own --header $kind.h
  grep -q own_run $kind.h
done
for kind in mlir llvm asm; do
  exits 0 compile loss.mlir --emit $kind --precise --no-fuse
  wrote out.txt
done
exits 0 compile loss.mlir --emit ptx --device cuda
printed .entry
exits 0 compile loss.mlir --emit mlir -o kernels.mlir
exits 0 compile loss.mlir -o loss.ll
exits 0 compile loss.mlir -o loss.s
exits 0 compile loss.mlir --target sm_80 -o loss.ptx
wrote kernels.mlir loss.ll loss.s loss.ptx

exits 1 run missing.mlir
exits 1 run loss.mlir -i x.npy -i valid.npy
exits 1 compile loss.mlir --emit asm --target no-such-cpu
exits 2
exits 2 no-such-command
exits 2 run loss.mlir --no-such-flag
exits 2 run loss.mlir --threads many
