//! The three budgets of one `<Plan>`.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Budget {
    Requests,
    Drafts,
    /// Of the current draft.
    Repairs,
}

impl Budget {
    pub const fn limit(self) -> u32 {
        match self {
            Self::Requests => 8,
            Self::Drafts => 10,
            Self::Repairs => 3,
        }
    }
}

/// What one `<Plan>` has spent. The Supervisor holds it.
#[derive(Debug, Default)]
pub struct Ledger {
    requests: u32,
    drafts: u32,
    repairs: u32,
}

impl Ledger {
    /// Spends one and gives the count so far, or `None` if there was none left.
    pub fn spend(&mut self, budget: Budget) -> Option<u32> {
        let spent = match budget {
            Budget::Requests => &mut self.requests,
            Budget::Repairs => &mut self.repairs,
            Budget::Drafts => {
                self.repairs = 0;
                &mut self.drafts
            }
        };
        (*spent < budget.limit()).then(|| {
            *spent += 1;
            *spent
        })
    }
}
