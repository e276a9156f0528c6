//! The props and the legend that let a request find things in fewer turns.
