//! Poles, zeros and DC gain at the file's values. They come from the matrices, never from rounded coefficients.

use halfarrow_symbolic::Arena;

use super::Channel;
pub use crate::numeric::Factored as Numeric;
pub(super) use crate::numeric::Failure;
use crate::numeric::factor_channel;
use crate::system::System;

pub(super) fn analyse(arena: &mut Arena, system: &System, channel: &Channel) -> Result<Numeric, Failure> {
    factor_channel(arena, system, &channel.a, [&channel.b, &channel.c, &channel.d])
}
