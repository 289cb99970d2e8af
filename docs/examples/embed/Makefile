# Builds the same program without CMake, and against the shared runtime.
WEIR := $(shell pkg-config --variable=weir weir)
CPPFLAGS += $(shell pkg-config --cflags weir)
LDFLAGS += -Wl,-rpath,$(shell pkg-config --variable=libdir weir)
LDLIBS += $(shell pkg-config --libs weir)

trader: trader.o rule.o
trader.o: rule.h

%.o %.h: %.sql $(WEIR)
	$(WEIR) compile $< -o $*.o --name $* --depfile $*.d

-include rule.d

.PHONY: clean
clean:
	$(RM) trader trader.o rule.o rule.h rule.d
