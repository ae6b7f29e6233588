//! `#[traced]` logs a function's entry with its arguments, and its exit with its result.
//! `#[traced(task)]` also names it as a task. The crate that uses it provides `crate::priority() -> u8`.

use proc_macro::TokenStream;
use quote::{quote, quote_spanned};
use syn::{parse_macro_input, parse_quote, FnArg, ItemFn, Pat, ReturnType};

#[proc_macro_attribute]
pub fn traced(option: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as ItemFn);
    let (signature, body) = (&function.sig, &function.block);
    let prefix = if option.to_string() == "task" { "TASK:" } else { "" };
    let name = format!("{prefix}{}", signature.ident);

    let mut arguments = Vec::new();
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input {
            if let Pat::Ident(pattern) = &*typed.pat {
                arguments.push(&pattern.ident);
            }
        }
    }
    let list: Vec<_> = arguments.iter().map(|name| format!("{name} = {{:?}}")).collect();
    let entering = format!("[+] p={{=u8}} Entering {name}({})", list.join(", "));
    let (exiting, result) = match signature.output {
        ReturnType::Default => (format!("[-] p={{=u8}} Exiting {name}"), quote!()),
        ReturnType::Type(..) => (format!("[-] p={{=u8}} Exiting {name} = {{:?}}"), quote!(, result)),
    };

    let place = signature.ident.span();
    let enter = quote_spanned!(place=> defmt::trace!(#entering, crate::priority() #(, #arguments)*));
    let exit = quote_spanned!(place=> defmt::trace!(#exiting, crate::priority() #result));
    function.block = parse_quote!({
        #enter;
        let result = (|| #body)(); // so that a `return` in the body still comes by here
        #exit;
        result
    });
    quote!(#function).into()
}
