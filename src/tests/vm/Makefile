# The workloads that a guest has on its PATH. scripts/vm runs this in the folder that they go to,
# with CC and GOARCH set. NAME and NAME-static are made from NAME.c or NAME.go.
#
# Every file in workloads/ here is built. Those of ../workloads are named below.

here := $(dir $(lastword $(MAKEFILE_LIST)))
folders := $(here)workloads $(here)../workloads
vpath %.c $(folders) $(here)../instrument/workloads
vpath %.go $(folders)

own_c := $(basename $(notdir $(wildcard $(here)workloads/*.c)))
own_go := $(basename $(notdir $(wildcard $(here)workloads/*.go)))
shared := sessions depths fragile fragile-static pipes spender toucher
shared += coroutines puppet restless roots shapes shares shares-static shares-signed profiled tiny-jit waits
shared += $(if $(filter arm64,$(GOARCH)),graph.js blocks.js Graph.class libgraph.so cgo)

headers := $(wildcard $(folders:=/*.h))
compile = $(CC) -O2 -g -D_GNU_SOURCE -fomit-frame-pointer -pthread $(folders:%=-I%) -o $@ $< -lm

all: $(own_c) $(own_c:=-static) $(own_go) $(shared)

%: %.c $(headers)
	$(compile)

%-static: %.c $(headers)
	$(compile) -static

coroutines: compile += -U_FORTIFY_SOURCE -finstrument-functions

# It stands for the code of a JIT, which keeps frame pointers.
tiny-jit: compile += -fno-omit-frame-pointer

# On arm64, with pointer authentication of return addresses.
%-signed: %.c $(headers)
	$(compile) $(if $(filter arm64,$(GOARCH)),-mbranch-protection=standard)

%: %.go
	CGO_ENABLED=0 GOARCH=$(GOARCH) go build -o $@ $<

cgo: cgo.go $(headers)
	CGO_ENABLED=1 CC=$(CC) GOARCH=$(GOARCH) go build -o $@ $<

%.js: $(here)../workloads/%.js
	cp $< $@

Graph.class: $(here)../workloads/Graph.java
	javac --release 17 -d . $<

libgraph.so: graph-jni.c
	$(compile) -shared -fPIC

MAKEFLAGS += --no-builtin-rules
