//! Attributes and calling conventions.

use truefold_ir::{AllocKind, AttrKind, AttrList, AttrSet, Attribute, Attrs, CallingConv};

use super::numbering::Numbering;
use super::text::Text;

impl Numbering<'_> {
    /// Each attribute, with a space before it.
    pub fn attributes(&self, out: &mut Text, set: AttrSet) {
        let attrs = self.ctx.attrs(set);
        attrs.iter().for_each(|attribute| self.attribute(out.put(" "), attrs, attribute));
    }

    /// ` #N`, if the list has function attributes.
    pub fn group_reference(&self, out: &mut Text, list: AttrList) {
        if let Some(number) = self.group_number(list) {
            out.put(" #").number(number);
        }
    }

    /// `attributes #N = { ... }`
    pub fn group_definition(&self, out: &mut Text, number: u32, set: AttrSet) {
        let attrs = self.ctx.attrs(set);
        out.put("attributes #").number(number).put(" = {");
        for attribute in attrs.iter() {
            match *attribute {
                Attribute::Int(kind @ (AttrKind::Align | AttrKind::AlignStack), bytes) => {
                    out.put(" ").put(kind.keyword()).put("=").number(bytes);
                }
                _ => self.attribute(out.put(" "), attrs, attribute),
            }
        }
        out.put(" }\n");
    }

    /// The comment that spares a reader the search for a function's group.
    pub fn attribute_comment(&self, out: &mut Text, list: AttrList) {
        let attrs = self.ctx.fn_attrs(list);
        if !attrs.kinds().is_empty() {
            out.put("; Function Attrs:");
            attrs.iter().filter(|it| it.kind().is_some()).for_each(|it| self.attribute(out.put(" "), attrs, it));
            out.put("\n");
        }
    }

    pub fn attribute(&self, out: &mut Text, attrs: &Attrs, attribute: &Attribute) {
        if self.llvm_version < 21 && attribute.kind() == Some(AttrKind::Captures) {
            out.put("nocapture");
            return;
        }
        out.put(attribute.kind().map_or("", AttrKind::keyword));
        match attribute {
            Attribute::Flag(_) => out,
            Attribute::Type(_, ty) => {
                self.ty(out.put("("), *ty);
                out.put(")")
            }
            Attribute::Int(AttrKind::Align, bytes) => out.put(" ").number(*bytes),
            Attribute::Int(AttrKind::UwTable, kind) => out.put_if(*kind == 1, "(sync)"),
            Attribute::Int(kind, number) => payload(out.put("("), attrs, *kind, *number).put(")"),
            Attribute::Range(lower, upper) => {
                out.put("(i").number(lower.width()).put(" ").int(lower).put(", ").int(upper).put(")")
            }
            Attribute::Initializes(ranges) => {
                let range =
                    |out: &mut Text, &(start, end)| _ = out.put("(").signed(start).put(", ").signed(end).put(")");
                out.put("(").list(ranges, range).put(")")
            }
            Attribute::String(key, value) => {
                let (key, value) = (self.ctx.bytes(*key), self.ctx.bytes(*value));
                // LLVM never escapes a key, and so cannot read back one that has a quote or a backslash.
                if key.contains(&b'"') || key.contains(&b'\\') {
                    out.quoted(key);
                } else {
                    out.put("\"").put(key).put("\"");
                }
                if value.is_empty() { out } else { out.put("=").quoted(value) }
            }
        };
    }
}

/// What stands between the parentheses of an attribute that is encoded as a number.
fn payload<'t>(out: &'t mut Text, attrs: &Attrs, kind: AttrKind, number: u64) -> &'t mut Text {
    match kind {
        AttrKind::Memory => out.display(attrs.memory()),
        AttrKind::Captures => out.display(attrs.captures()),
        AttrKind::NoFpClass => out.display(attrs.no_fp_class()),
        AttrKind::AllocKind => {
            let words = AllocKind::WORDS.iter().filter(|(_, bit)| attrs.alloc_kind().contains(*bit));
            out.quoted(words.map(|&(word, _)| word).collect::<Vec<_>>().join(",").as_bytes())
        }
        AttrKind::AllocSize if let Some((size, count)) = attrs.alloc_size() => match count {
            Some(count) => out.number(size).put(",").number(count),
            None => out.number(size),
        },
        AttrKind::VScaleRange if let Some((min, max)) = attrs.vscale_range() => {
            out.number(min).put(",").number(max.unwrap_or(0))
        }
        _ => out.number(number),
    }
}

impl Text {
    /// A convention other than C's, with a space before it.
    pub fn convention(&mut self, conv: CallingConv) -> &mut Self {
        match crate::conventions::convention_name(conv) {
            _ if conv == CallingConv::C => self,
            // LLVM has a space too many after these two.
            Some(name @ ("avr_intrcc" | "avr_signalcc")) => self.put(" ").put(name).put(" "),
            Some(name) => self.put(" ").put(name),
            None => self.put(" cc").number(conv.0),
        }
    }
}
