//! The block diagram of a model's equations: integrators, gains and summing points, with feedback drawn backward.
//!
//! system → [`network::Network`] → [`layout::Layout`] → picture

mod drawing;
mod layout;
mod network;

use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic};

const MAX_BLOCKS: usize = 1000;

pub fn draw(graph: &Graph, system: &System, title: &str) -> Result<Picture, Box<Diagnostic>> {
    let Some(network) = network::Network::new(graph, system, MAX_BLOCKS) else {
        let error =
            Diagnostic::error(Code::Limit, "the block diagram would have more than 1,000 blocks, which is the limit");
        return Err(error.with_hint("export a part of the model, or its equations").into());
    };
    Ok(drawing::draw(&network, title))
}
