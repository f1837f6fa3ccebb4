//! Formatted output whose format is too simple to need formatting.

use truefold_ir::{AttrKind, Attribute, Opcode, Place, Type, Value};
use truefold_transform::require;

use super::{LibraryCall, functions};

/// What a format and its arguments come to.
#[derive(Clone, Copy)]
enum Output {
    Character(Value),
    String(Value),
    /// A string and a new line.
    Line(Value),
}

impl LibraryCall<'_, '_, '_> {
    pub fn print(&mut self, name: &str) -> Option<Value> {
        if self.reports_error(name) && !self.cx.ed.call_has(self.ctx, self.inst, AttrKind::Cold) {
            let attrs = self.ctx.with_attr(self.attrs(), Place::Function, Attribute::Flag(AttrKind::Cold));
            self.cx.ed.set_call_attrs(self.inst, attrs);
        }
        match name {
            "printf" => self.print_formatted().or_else(|| self.only_accesses(&[0])),
            "sprintf" => self.print_to_string().or_else(|| self.only_accesses(&[0, 1])),
            "snprintf" => self.print_to_bounded().or_else(|| (self.least(1) > 0).then(|| self.only_accesses(&[0]))?),
            "fprintf" if !self.is_used() => self.write(self.output(1)?, self.args[0]),
            "fputs" if !self.is_used() && !self.is_for_size() => {
                let length = self.size(self.length(self.args[0])?);
                self.call_named("fwrite", &[self.args[0], length, self.size(1), self.args[1]])
            }
            "fwrite" => match (self.number_at(1)?, self.number_at(2)?) {
                (0, _) | (_, 0) => Some(self.result(0)),
                (1, 1) if !self.is_used() => {
                    let (function, byte) = (self.function("fputc")?, self.load_byte(self.args[0]));
                    let character = self.as_int(byte);
                    Some(self.call(function, &[character, self.args[3]]))
                }
                _ => None,
            },
            "puts" if !self.is_used() && self.length(self.args[0]) == Some(0) => {
                self.call_named("putchar", &[self.int(10)])
            }
            "puts" => self.only_accesses(&[0]),
            _ => None,
        }
    }

    /// Whether the call writes to the standard error stream, or exits with a failure.
    fn reports_error(&self, name: &str) -> bool {
        let stream = match name {
            "fprintf" | "vfprintf" => 0,
            "fputs" | "fputc" => 1,
            "fwrite" => 3,
            "exit" | "_Exit" => return self.number_at(0).is_some_and(|status| status != 0),
            _ => return name == "perror",
        };
        let (ctx, ed) = (self.ctx, &*self.cx.ed);
        let loaded = ed.defined_by(self.args[stream], Opcode::Load).and_then(|load| ctx.as_global(ed.operand(load, 0)));
        loaded.is_some_and(|global| ctx.global(global).is_declaration() && ctx.global_name(global) == b"stderr")
    }

    fn only_accesses(&mut self, positions: &[usize]) -> Option<Value> {
        self.accesses(positions);
        None
    }

    pub fn is_for_size(&self) -> bool {
        self.cx.ed.policy().optimizes_for_size()
    }

    fn as_int(&mut self, character: Value) -> Value {
        let int = functions::int_type(self.ctx);
        self.build().resize(character, int, true)
    }

    /// The output for the format at a position, if that is plain text or one conversion.
    fn output(&self, position: usize) -> Option<Output> {
        let format = self.length(self.args[position]).and_then(|_| self.string(self.args[position]))?;
        let argument = self.args.get(position + 1).map(|&argument| (argument, self.cx.ed.ty(argument)));
        match (&*format, argument) {
            (b"%c", Some((character, ty))) if ty.is_int() => Some(Output::Character(character)),
            (b"%s", Some((string, ty))) if ty == Type::ptr(0) => Some(Output::String(string)),
            (b"%s\n", Some((string, ty))) if ty == Type::ptr(0) => Some(Output::Line(string)),
            (b"%%", _) => Some(Output::Character(self.int(b'%'.into()))),
            (text, _) => (!text.contains(&b'%')).then_some(Output::String(self.args[position])),
        }
    }

    fn print_formatted(&mut self) -> Option<Value> {
        let output = self.output(0)?;
        let text = if let Output::String(string) = output { self.string(string) } else { None };
        match (output, text.as_deref()) {
            (_, Some([])) => Some(self.result(0)),
            _ if self.is_used() => None,
            (Output::Line(string), _) => self.call_named("puts", &[string]),
            (Output::Character(character), _) => {
                let (function, character) = (self.function("putchar")?, self.as_int(character));
                Some(self.call(function, &[character]))
            }
            (_, Some(&[only])) => self.call_named("putchar", &[self.int(only.into())]),
            (_, Some([line @ .., b'\n'])) => Some(self.call(self.function("puts")?, &[self.new_string(line)])),
            _ => None,
        }
    }

    fn write(&mut self, output: Output, stream: Value) -> Option<Value> {
        match output {
            Output::Character(character) => {
                let (function, character) = (self.function("fputc")?, self.as_int(character));
                Some(self.call(function, &[character, stream]))
            }
            Output::String(string) if string == self.args[1] => {
                self.call_named("fwrite", &[string, self.size(self.length(string)?), self.size(1), stream])
            }
            Output::String(string) => self.call_named("fputs", &[string, stream]),
            Output::Line(_) => None,
        }
    }

    fn store_character(&mut self, character: Value) -> Value {
        let byte = self.build().resize(character, Type::I8, false);
        self.store_byte(byte, self.args[0]);
        let end = self.advanced_by(self.args[0], 1);
        self.store_byte(self.byte(0), end);
        self.result(1)
    }

    fn print_to_string(&mut self) -> Option<Value> {
        let (to, ty) = (self.args[0], self.ty);
        require(self.may_call("memcpy"))?;
        let from = match self.output(1)? {
            Output::Character(character) => return Some(self.store_character(character)),
            Output::String(string) => string,
            Output::Line(_) => return None,
        };
        if let Some(length) = self.countable_length(from) {
            self.copy_bytes(to, from, length + 1);
            return Some(self.result(length as i64));
        }
        if !self.is_used() {
            return self.call_named("strcpy", &[to, from]);
        }
        let length = if let Some(end) = self.call_named("stpcpy", &[to, from]) {
            let address = self.ctx.int_ptr_type(Type::ptr(0));
            let [end, start] = [end, to].map(|pointer| self.build().ptrtoint(pointer, address));
            self.build().sub(end, start)
        } else {
            let (length, one) = ((!self.is_for_size()).then(|| self.call_named("strlen", &[from]))??, self.size(1));
            let size = self.build().add(length, one);
            self.bulk(truefold_ir::Intrinsic::MEMCPY, to, from, size);
            length
        };
        Some(self.build().resize(length, ty, false))
    }

    /// Whether a count fits in the `int` that the call returns. If not, the call fails.
    fn is_countable(&self, count: u64) -> bool {
        self.ty.int_width().is_some_and(|width| count >> (width - 1) == 0)
    }

    fn countable_length(&self, string: Value) -> Option<u64> {
        self.length(string).filter(|&length| self.is_countable(length))
    }

    fn print_to_bounded(&mut self) -> Option<Value> {
        let (to, room) = (self.args[0], self.number_at(1).filter(|&room| self.is_countable(room))?);
        require(self.may_call("memcpy"))?;
        let (from, length) = match self.output(2)? {
            Output::Character(character) if room > 1 => return Some(self.store_character(character)),
            // With no room for the character, nothing is copied from anywhere.
            Output::Character(_) => (to, 1),
            Output::String(string) => (string, self.countable_length(string)?),
            Output::Line(_) => return None,
        };
        if room > 0 {
            self.copy_cut(to, from, length, room);
        }
        Some(self.result(length as i64))
    }
}
