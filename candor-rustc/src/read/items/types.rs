//! Copies types, paths and generics out of `syn`'s trees.

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;

use super::data::{Generics, Path, Segment, Type};
use crate::read::strings::{Str, Strings};

type Bounds = Punctuated<syn::TypeParamBound, syn::Token![+]>;

/// Reads the parts of one item, and gathers its generics on the way.
pub struct Types<'a> {
    strings: &'a mut Strings,
    pub generics: Generics,
    /// Whether an `impl Trait` has been read as a result.
    pub has_opaque: bool,
    /// Whether an `impl Trait` here is a parameter, as it is in a function's arguments.
    in_arguments: bool,
}

impl<'a> Types<'a> {
    pub fn new(strings: &'a mut Strings, generics: &syn::Generics) -> Self {
        let mut types = Self { strings, generics: Generics::default(), has_opaque: false, in_arguments: false };
        for parameter in &generics.params {
            let (name, default) = match parameter {
                syn::GenericParam::Lifetime(_) => continue,
                syn::GenericParam::Const(constant) => {
                    (types.name(&constant.ident), constant.default.as_ref().map(|(_, value)| types.constant(value)))
                }
                syn::GenericParam::Type(parameter) => {
                    let name = types.name(&parameter.ident);
                    types.bound(Type::Path(Path::of([name])), &parameter.bounds);
                    (name, parameter.default.as_ref().map(|(_, ty)| types.ty(ty)))
                }
            };
            types.generics.parameters.push((name, default));
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let syn::WherePredicate::Type(predicate) = predicate {
                let ty = types.ty(&predicate.bounded_ty);
                types.bound(ty, &predicate.bounds);
            }
        }
        types
    }

    pub fn name(&mut self, ident: &syn::Ident) -> Str {
        self.strings.add(&ident.unraw().to_string())
    }

    /// `Self`, or a path that starts there.
    pub fn own(&mut self, rest: Option<Str>) -> Type {
        Type::Path(Path::of([self.strings.add("Self")].into_iter().chain(rest)))
    }

    pub fn bound(&mut self, ty: Type, bounds: &Bounds) {
        let traits = self.traits(bounds);
        self.generics.bounds.extend(traits.into_iter().map(|of_trait| (ty.clone(), of_trait)));
    }

    pub fn argument(&mut self, argument: &syn::FnArg) -> Type {
        self.in_arguments = true;
        let ty = match argument {
            syn::FnArg::Typed(typed) => self.ty(&typed.ty),
            syn::FnArg::Receiver(receiver) => match &receiver.kind {
                syn::ReceiverKind::Typed(_, ty) => self.ty(ty),
                syn::ReceiverKind::Reference(_, _, mutable) => {
                    let own = self.own(None);
                    self.reference(if mutable.is_some() { "&mut " } else { "&" }, own)
                }
                _ => self.own(None),
            },
        };
        self.in_arguments = false;
        ty
    }

    pub fn result(&mut self, result: &syn::ReturnType) -> Type {
        match result {
            syn::ReturnType::Default => Type::Tuple(Vec::new()),
            syn::ReturnType::Type(_, ty) => self.ty(ty),
        }
    }

    pub fn ty(&mut self, ty: &syn::Type) -> Type {
        match ty {
            syn::Type::Path(syn::TypePath { qself: None, path, .. }) => Type::Path(self.path(path)),
            syn::Type::Path(syn::TypePath { qself: Some(own), path, .. }) => self.projection(own, path),
            syn::Type::Reference(reference) => {
                let pointee = self.ty(&reference.elem);
                self.reference(if reference.mutability.is_some() { "&mut " } else { "&" }, pointee)
            }
            syn::Type::Ptr(pointer) => {
                let (pointee, mutable) =
                    (self.ty(&pointer.elem), matches!(pointer.mutability, syn::PointerMutability::Mut(_)));
                self.reference(if mutable { "*mut " } else { "*const " }, pointee)
            }
            syn::Type::Slice(slice) => Type::Slice(self.ty(&slice.elem).into(), None),
            syn::Type::Array(array) => Type::Slice(self.ty(&array.elem).into(), Some(self.constant(&array.len).into())),
            syn::Type::Tuple(tuple) => Type::Tuple(tuple.elems.iter().map(|part| self.ty(part)).collect()),
            syn::Type::FnPtr(pointer) => {
                let mut parts: Vec<_> = pointer.inputs.iter().map(|input| self.ty(&input.ty)).collect();
                parts.push(self.result(&pointer.output));
                Type::FnPointer(parts)
            }
            syn::Type::TraitObject(object) => Type::Dyn(self.traits(&object.bounds)),
            syn::Type::ImplTrait(opaque) if self.in_arguments => self.unnamed_parameter(&opaque.bounds),
            syn::Type::ImplTrait(opaque) => {
                self.has_opaque = true;
                Type::Opaque(self.traits(&opaque.bounds))
            }
            syn::Type::Paren(inner) => self.ty(&inner.elem),
            syn::Type::Never(_) => Type::Literal(self.strings.add("!")),
            _ => Type::Unknown,
        }
    }

    pub fn path(&mut self, path: &syn::Path) -> Path {
        let segments = path.segments.iter().map(|segment| self.segment(segment)).collect();
        Path { global: path.leading_colon.is_some(), segments }
    }

    fn reference(&mut self, sign: &str, pointee: Type) -> Type {
        Type::Ref(self.strings.add(sign), pointee.into())
    }

    fn unnamed_parameter(&mut self, bounds: &Bounds) -> Type {
        let name = self.strings.add(&format!("impl#{}", self.generics.parameters.len()));
        self.generics.parameters.push((name, None));
        let ty = Type::Path(Path::of([name]));
        self.bound(ty.clone(), bounds);
        ty
    }

    fn projection(&mut self, own: &syn::QSelf, path: &syn::Path) -> Type {
        let mut of_trait = self.path(path);
        let names = of_trait.segments.split_off(own.position.min(of_trait.segments.len()));
        let (mut ty, mut of_trait) = (self.ty(&own.ty), (own.position > 0).then_some(of_trait));
        for name in names {
            ty = Type::Projection { own: ty.into(), of_trait: of_trait.take(), name };
        }
        ty
    }

    fn traits(&mut self, bounds: &Bounds) -> Vec<Path> {
        let required = |bound| match bound {
            &syn::TypeParamBound::Trait(syn::TraitBound { maybe: None, ref path, .. }) => Some(self.path(path)),
            _ => None,
        };
        bounds.iter().filter_map(required).collect()
    }

    fn segment(&mut self, written: &syn::PathSegment) -> Segment {
        let mut segment = Segment { name: self.name(&written.ident), ..Segment::default() };
        match &written.arguments {
            syn::PathArguments::None => {}
            syn::PathArguments::Parenthesized(call) => {
                segment.arguments.push(Type::Tuple(call.inputs.iter().map(|input| self.ty(&input.ty)).collect()));
                segment.bindings.push((self.strings.add("Output"), self.result(&call.output)));
            }
            syn::PathArguments::AngleBracketed(list) => {
                for argument in &list.args {
                    match argument {
                        syn::GenericArgument::Type(ty) => segment.arguments.push(self.ty(ty)),
                        syn::GenericArgument::Const(value) => segment.arguments.push(self.constant(value)),
                        syn::GenericArgument::AssocType(bound) => {
                            segment.bindings.push((self.name(&bound.ident), self.ty(&bound.ty)))
                        }
                        syn::GenericArgument::Constraint(bound) => {
                            segment.bindings.push((self.name(&bound.ident), Type::Opaque(self.traits(&bound.bounds))))
                        }
                        _ => {}
                    }
                }
            }
        }
        segment
    }

    fn constant(&mut self, value: &syn::Expr) -> Type {
        match value {
            syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) => Type::Path(self.path(path)),
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(number), .. }) => {
                Type::Literal(self.strings.add(number.base10_digits()))
            }
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(flag), .. }) => {
                Type::Literal(self.strings.add(&flag.value.to_string()))
            }
            _ => Type::Unknown,
        }
    }
}
