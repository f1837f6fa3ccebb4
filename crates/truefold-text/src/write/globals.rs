//! Global variables, aliases, ifuncs, comdats, and the headers of functions.

use truefold_ir::{
    Comdat, Const, ConstKind, Function, Global, GlobalData, GlobalKind, Linkage, Place, Sanitizer, Symbol, TlsModel,
    Value, Variable, Visibility,
};

use super::function::FunctionWriter;
use super::numbering::Numbering;
use super::survey::attachments_of;
use super::text::Text;

impl Numbering<'_> {
    pub fn comdat_definition(&self, out: &mut Text, comdat: Comdat) {
        out.put("$").name(self.ctx.bytes(comdat.name)).put(" = comdat ").put(comdat.kind.keyword()).put("\n");
    }

    /// The line of a variable, an alias or an ifunc.
    pub fn global_definition(&self, out: &mut Text, global: Global) {
        let data = self.ctx.global(global);
        self.global_name(out, global);
        out.put(" =").put_if(data.is_declaration() && data.linkage == Linkage::External, " external");
        linkage(out, data);
        match data.thread_local {
            Some(TlsModel::GeneralDynamic) => _ = out.put(" thread_local"),
            Some(model) => _ = out.put(" thread_local(").put(model.keyword()).put(")"),
            None => {}
        }
        unnamed_addr(out, data);
        match &data.kind {
            GlobalKind::Variable(variable) => self.variable(out, data, variable),
            GlobalKind::Alias(target) => self.indirection(out.put(" alias "), data, *target),
            GlobalKind::IFunc(resolver) => self.indirection(out.put(" ifunc "), data, *resolver),
            GlobalKind::Function(_) => {}
        }
        out.put("\n");
    }

    fn variable(&self, out: &mut Text, data: &GlobalData, variable: &Variable) {
        if data.address_space != 0 {
            out.address_space(data.address_space);
        }
        out.put_if(variable.externally_initialized, " externally_initialized");
        self.ty(out.put(if variable.constant { " constant " } else { " global " }), data.ty);
        if let Some(initializer) = variable.initializer {
            self.constant(out.put(" "), initializer);
        }
        self.string_property(out, ", section ", data.section);
        self.string_property(out, ", partition ", data.partition);
        if let Some(model) = variable.code_model {
            out.put(", code_model \"").put(model.keyword()).put("\"");
        }
        for sanitizer in Sanitizer::ALL.iter().filter(|&&sanitizer| variable.sanitizers >> sanitizer as u8 & 1 != 0) {
            out.put(", ").put(sanitizer.keyword());
        }
        self.comdat_and_alignment(out, ", ", data);
        self.attachments(out, ", ", attachments_of(self.ctx, data));
        self.group_reference(out, variable.attrs);
    }

    fn indirection(&self, out: &mut Text, data: &GlobalData, target: Const) {
        self.ty(out, data.ty);
        match self.ctx.const_kind(target) {
            ConstKind::Expr(_) => self.constant(out.put(", "), target),
            _ => self.typed_constant(out.put(", "), target),
        }
        self.string_property(out, ", partition ", data.partition);
        self.attachments(out, ", ", attachments_of(self.ctx, data));
    }

    fn string_property(&self, out: &mut Text, introduction: &str, value: Option<Symbol>) {
        if let Some(bytes) = value.map(|value| self.ctx.bytes(value)).filter(|bytes| !bytes.is_empty()) {
            out.put(introduction).quoted(bytes);
        }
    }

    fn comdat_and_alignment(&self, out: &mut Text, separator: &str, data: &GlobalData) {
        if let Some(comdat) = data.comdat {
            out.put(separator).put("comdat");
            if data.name != Some(comdat.name) {
                out.put("($").name(self.ctx.bytes(comdat.name)).put(")");
            }
        }
        if let Some(align) = data.align {
            out.put(separator).put("align ").number(align.bytes());
        }
    }

    /// What follows the parameters of a function.
    fn function_properties(&self, out: &mut Text, data: &GlobalData, function: &Function) {
        unnamed_addr(out, data);
        if data.address_space != 0 || self.ctx.layout().program_space != 0 {
            out.address_space(data.address_space);
        }
        self.group_reference(out, function.attrs);
        self.string_property(out, " section ", data.section);
        self.string_property(out, " partition ", data.partition);
        self.comdat_and_alignment(out, " ", data);
        self.string_property(out, " gc ", function.gc);
        let constants =
            [(" prefix ", function.prefix), (" prologue ", function.prologue), (" personality ", function.personality)];
        for (introduction, constant) in constants {
            constant.into_iter().for_each(|constant| self.typed_constant(out.put(introduction), constant));
        }
    }
}

impl FunctionWriter<'_> {
    /// A function up to its `{`, or a declaration up to the end of its line.
    pub fn header(&mut self, out: &mut Text, global: Global, has_body: bool) {
        let (numbering, ctx) = (self.numbering, self.numbering.ctx);
        let data = ctx.global(global);
        let Some(function) = data.function() else { return };
        let (signature, attrs) = (ctx.signature(data.ty), function.attrs);
        self.attribute_comments.put(out, attrs.index(), |out| numbering.attribute_comment(out, attrs));
        if function.intrinsic.is_none() && ctx.global_name(global).starts_with(b"llvm.") {
            out.put("; Unknown intrinsic\n");
        }
        if has_body {
            out.put("define");
        } else {
            numbering.attachments(out.put("declare"), " ", attachments_of(ctx, data));
        }
        linkage(out, data);
        self.attributes(out.convention(function.conv), ctx.attr_set_at(attrs, Place::Result));
        self.ty(out.put(" "), signature.result());
        numbering.global_name(out.put(" "), global);
        let sets = ctx.param_attr_sets(attrs);
        out.put("(").list(signature.params().iter().enumerate(), |out, (position, &ty)| {
            self.ty(out, ty);
            self.attributes(out, sets.get(position).copied().unwrap_or_default());
            if has_body {
                self.local(out.put(" "), Value::arg(position));
            }
        });
        out.end_parameters(signature.is_variadic(), signature.params().len());
        numbering.function_properties(out, data, function);
        if has_body {
            numbering.attachments(out, " ", attachments_of(ctx, data));
        }
    }
}

/// The words that say who sees a global, each with a space before it.
fn linkage(out: &mut Text, data: &GlobalData) {
    let restricted = data.visibility != Visibility::Default;
    let implied = data.linkage.is_local() || (restricted && data.linkage != Linkage::ExternWeak);
    let words = [
        (data.linkage != Linkage::External).then(|| data.linkage.keyword()),
        (data.dso_local && !implied).then_some("dso_local"),
        restricted.then(|| data.visibility.keyword()),
        data.dll_storage.map(|storage| storage.keyword()),
    ];
    words.into_iter().flatten().for_each(|word| _ = out.put(" ").put(word));
}

fn unnamed_addr(out: &mut Text, data: &GlobalData) {
    if let Some(kind) = data.unnamed_addr {
        out.put(" ").put(kind.keyword());
    }
}
